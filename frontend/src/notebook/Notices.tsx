import { CircleAlert, FileX, Info, ZapOff } from "lucide-react";
import { WORDINGS } from "../files/api";
import { Button } from "../ui/Button";
import { attempt } from "../ui/toasts";
import { Notice } from "../workbench/Notice";
import { useStore } from "../workbench/store";
import { restart, wake } from "./kernel";
import type { NotebookProps } from "./NotebookView";
import type { Status } from "./protocol";

/** What stops the notebook from being saved or run, and the ways out. */
export function Notices({ notebook, place, status }: NotebookProps & { status: Status }) {
  const { connected, dismissedNotice } = useStore(notebook);
  const { problem, kernel, notice } = status;

  /** A button that ends its notice, and so hands the keyboard back to the cells. */
  const choice = (label: string, run: () => unknown) => (
    <Button
      small
      onClick={() => {
        notebook.selection.refocus();
        run();
      }}
    >
      {label}
    </Button>
  );
  const save = (overwrite: boolean) => () =>
    attempt("Could not save", async () => {
      await wake(notebook);
      await notebook.request({ type: "save", overwrite });
    });

  function saving() {
    if (!problem) return null;
    if (problem.code === "deleted") {
      const detail = "Its cells are kept in this tab.";
      return (
        <Notice icon={FileX} tone="warning" title="This notebook was deleted" detail={detail}>
          {choice("Restore file", save(true))}
          {choice("Close", place.close)}
        </Notice>
      );
    }
    if (problem.code === "broken_notebook") {
      const title = "The file changed on disk";
      return (
        <Notice icon={CircleAlert} tone="warning" title={title} detail={problem.detail}>
          {choice("Replace it with these cells", save(true))}
          {choice("Open as text", place.openAsText)}
        </Notice>
      );
    }
    return (
      <Notice
        icon={CircleAlert}
        tone="error"
        title="Could not save"
        detail={WORDINGS[problem.code] ?? problem.detail}
      >
        {choice("Retry", save(false))}
      </Notice>
    );
  }

  return (
    <>
      {saving()}
      {connected && kernel.state === "dead" && (
        <Notice
          icon={ZapOff}
          tone="error"
          title="The kernel is not running"
          detail={kernel.problem ?? undefined}
        >
          {choice("Restart", () => restart(notebook))}
        </Notice>
      )}
      {notice && notice !== dismissedNotice && (
        <Notice icon={Info} title={null} detail={notice}>
          {choice("Dismiss", () => notebook.show({ dismissedNotice: notice }))}
        </Notice>
      )}
    </>
  );
}
