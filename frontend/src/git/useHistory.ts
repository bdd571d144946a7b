import { useEffect, useState } from "react";
import type { Schemas } from "../api/client";
import { attempt } from "../ui/toasts";
import { useSession } from "../workbench/model";
import { readCommitFiles, readLog } from "./api";
import type { GitStatus } from "./marks";

const PAGE = 30;
const MOST = 990;

export type History = ReturnType<typeof useHistory>;

/** The branch's latest commits, and the files of those that are open. */
export function useHistory({ repo, head }: GitStatus) {
  const session = useSession();
  const { id, live } = session;
  const [limit, setLimit] = useState(PAGE);
  const [log, setLog] = useState<Awaited<ReturnType<typeof readLog>>>();
  const [files, setFiles] = useState<Record<string, Schemas["CommittedFile"][] | undefined>>({});

  useEffect(() => {
    if (!live || !head) return;
    let wanted = true;
    // Whatever keeps the log from being read also shows in the status.
    readLog(id, repo, limit).then(
      (page) => wanted && setLog(page),
      () => {},
    );
    return () => {
      wanted = false;
    };
  }, [id, live, repo, head, limit]);

  async function setOpen(commit: string, open: boolean) {
    await session.use();
    const read = () => readCommitFiles(id, repo, commit);
    const listed = open ? await attempt("Could not read the commit", read) : undefined;
    setFiles((known) => ({ ...known, [commit]: listed }));
  }

  async function showMore() {
    await session.use();
    setLimit(Math.min(limit * 3, MOST));
  }

  const commits = (head && log?.items) || [];
  return { commits, files, setOpen, showMore, hasMore: !!log?.next_cursor && limit < MOST };
}
