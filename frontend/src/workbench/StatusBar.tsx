import { Keyboard } from "lucide-react";
import { Suspense } from "react";
import { IconButton } from "../ui/Button";
import { runCommand } from "./commands";
import { useModel, useSession } from "./model";
import { type BarItem, registry } from "./registry";

const FIRST_ON_THE_RIGHT = 100;

export function StatusBar() {
  const model = useModel();
  const { state, phase } = useSession();
  const items = registry.statusItems();
  return (
    <footer className="status-bar">
      {state.sandbox && phase !== "deleted" && phase !== "revoked" && (
        <BarItems items={items.filter(({ order }) => order < FIRST_ON_THE_RIGHT)} />
      )}
      <div className="status-items">
        {phase !== "revoked" && (
          <BarItems items={items.filter(({ order }) => order >= FIRST_ON_THE_RIGHT)} />
        )}
        <IconButton
          icon={Keyboard}
          label="Keyboard shortcuts"
          small
          onClick={() => runCommand(model, "help.keys")}
        />
      </div>
    </footer>
  );
}

export function BarItems({ items }: { items: BarItem[] }) {
  return items.map(({ id, View }) => (
    <Suspense key={id}>
      <View />
    </Suspense>
  ));
}
