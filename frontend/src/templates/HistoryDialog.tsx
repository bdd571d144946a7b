import { ScrollText, Trash2 } from "lucide-react";
import { useLoad } from "../api/useLoad";
import { formatBytes } from "../dashboard/size";
import { Loaded } from "../pages/Loaded";
import { RelativeTime } from "../pages/RelativeTime";
import { type Column, Table } from "../pages/Table";
import { Button, IconButton } from "../ui/Button";
import { confirm } from "../ui/confirm";
import { Dialog, DialogActions } from "../ui/Dialog";
import { StateBadge } from "../ui/StateBadge";
import { attempt } from "../ui/toasts";
import { usePolling } from "../ui/usePolling";
import { type Build, describeSource, readHistory, removeVersion, type Template } from "./api";

const POLL_MS = 2000;

interface HistoryDialogProps {
  template: Template;
  onShowBuild(build: Build): void;
  onRebuild(like?: Build["source"]): void;
  onClose(): void;
}

/** Each build of a template, and the version that it made. */
export function HistoryDialog({ template, onShowBuild, onRebuild, onClose }: HistoryDialogProps) {
  const history = useLoad(() => readHistory(template.id));
  usePolling(history.reload, POLL_MS);

  function sizeOf({ version_number }: Build) {
    const version = history.data?.versions.find(({ number }) => number === version_number);
    return version && formatBytes(version.size_bytes);
  }

  async function askAndDelete(number: number) {
    const sure = await confirm({
      title: `Delete version ${number}?`,
      body: "New sandboxes get the newest version that is left. Existing ones are not affected.",
      action: "Delete",
      danger: true,
    });
    if (sure) await attempt("Could not delete it", () => removeVersion(template, number));
    await history.reload();
  }

  const columns: Column<Build>[] = [
    { title: "Version", width: 116, cell: outcome },
    { title: "Source", cell: (build) => <div className="truncate">{describeSource(build)}</div> },
    { title: "Size", width: 84, optional: true, cell: sizeOf },
    {
      title: "Started",
      width: 124,
      optional: true,
      cell: (build) => <RelativeTime at={build.created_at} />,
    },
  ];
  const actions = (build: Build) => (
    <>
      {build.version_number && (
        <IconButton
          icon={Trash2}
          label={`Delete version ${build.version_number}`}
          onClick={() => askAndDelete(Number(build.version_number))}
        />
      )}
      <IconButton icon={ScrollText} label="Show the log" onClick={() => onShowBuild(build)} />
    </>
  );

  return (
    <Dialog title={`Versions of ${template.name}`} className="wide-dialog" onClose={onClose}>
      <Loaded load={history} what="its versions">
        {({ builds }) => (
          <Table
            label="Versions"
            rows={builds}
            rowKey={({ id }) => id}
            columns={columns}
            actions={actions}
          />
        )}
      </Loaded>
      <DialogActions>
        <Button data-autofocus onClick={() => onRebuild(history.data?.builds[0]?.source)}>
          Build a new version
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function outcome({ version_number, state }: Build) {
  if (version_number) return <strong>Version {version_number}</strong>;
  return state === "succeeded" ? "Deleted" : <StateBadge state={state} />;
}
