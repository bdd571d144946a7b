import { Monitor } from "lucide-react";
import { Button } from "../ui/Button";
import { focusArea } from "../workbench/focus";
import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";

export function DesktopButton() {
  const { desktop } = useModel();
  const { usable } = useSession();
  const { open } = useStore(desktop);
  return (
    <Button
      variant="ghost"
      icon={Monitor}
      title={open ? "Close the desktop's tab" : "Show this sandbox's graphical desktop"}
      aria-pressed={open}
      disabled={!usable && !open}
      onClick={() => {
        if (open) return desktop.close();
        desktop.open();
        focusArea("desktop");
      }}
    >
      Desktop
    </Button>
  );
}
