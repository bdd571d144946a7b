import { useEffect, useEffectEvent, useState } from "react";
import { ReconnectingSocket, type SocketStatus } from "./socket";

type ServerEvent =
  | { type: "sandbox.changed"; id: string }
  | { type: "sandbox.deleted"; id: string }
  | { type: "sandbox.restored"; id: string }
  | { type: "checkpoints.changed"; id: string }
  | { type: "previews.changed"; id: string }
  | { type: "shares.changed"; id: string }
  | { type: "classroom.changed"; id: string }
  | { type: "secrets.changed" }
  | { type: "access.changed" }
  | { type: "error"; code: string; detail: string };

/** "connected" says that events may have been missed: read everything again. */
export type FeedEvent = ServerEvent | { type: "connected" };

/** Follows the signed-in user's events. The status "closed" means that they are signed out. */
export function useEvents(onEvent: (event: FeedEvent) => void): SocketStatus {
  const [status, setStatus] = useState<SocketStatus>("connecting");
  const emit = useEffectEvent(onEvent);

  useEffect(() => {
    const socket = new ReconnectingSocket<ServerEvent>({
      path: () => "/ws/events",
      onMessage: (event) => emit(event),
      onStatus(next) {
        setStatus(next);
        if (next === "open") emit({ type: "connected" });
      },
    });
    return () => socket.close();
  }, []);

  return status;
}
