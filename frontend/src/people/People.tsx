import { allItems, api } from "../api/client";
import { useLoad } from "../api/useLoad";
import { Invitations } from "./Invitations";
import { Users } from "./Users";

export function People({ me }: { me: string }) {
  const invitations = useLoad(() =>
    allItems((query) => api.GET("/api/v1/invitations", { params: { query } })),
  );
  return (
    <>
      <Users me={me} onInvitationsChanged={invitations.reload} />
      <Invitations invitations={invitations} />
    </>
  );
}
