import { useEffect, useState } from "react";
import { baseName, parentOf } from "../../files/paths";
import { useModel } from "../../workbench/model";

const GAP_MS = 500;

/** Goes up when the file may have changed, though not at every write of a busy log. */
export function useDiskVersion(path: string): number {
  const { watcher } = useModel();
  const [version, setVersion] = useState(0);
  useEffect(() => {
    let timer: number | undefined;
    const unwatch = watcher.watch(parentOf(path), (names) => {
      if (names && !names.includes(baseName(path))) return;
      timer ??= window.setTimeout(() => {
        timer = undefined;
        setVersion((last) => last + 1);
      }, GAP_MS);
    });
    return () => {
      unwatch();
      clearTimeout(timer);
    };
  }, [watcher, path]);
  return version;
}
