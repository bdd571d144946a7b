import type { Schemas } from "../api/client";
import { browserZone, ClassTime } from "../classrooms/time";
import { useModel } from "../workbench/model";
import { openInProject } from "./actions";
import "./feedback.css";

type UpdatedFile = Schemas["UpdatedFile"];

const OUTCOMES: Record<UpdatedFile["outcome"], string> = {
  added: "Added",
  replaced: "Updated",
  deleted: "Removed",
  merged: "Merged with your changes",
  conflict: "Conflict",
};

export const isConflict = ({ outcome }: UpdatedFile) => outcome === "conflict";

/** What the teacher's latest fix did to each file. */
export function Fix({ update }: { update: Schemas["Update"] }) {
  const { note, at, files, problem } = update;
  const conflictsFirst = [...files.filter(isConflict), ...files.filter((f) => !isConflict(f))];
  return (
    <>
      <div>
        <p className="assignment-summary">
          <strong>Your teacher’s fix</strong>
          <span className="muted">{at && <ClassTime at={at} zone={browserZone()} />}</span>
        </p>
        {note && <p className="feedback-text">{note}</p>}
      </div>
      {problem && <p className="banner warning">{problem}</p>}
      {files.length > 0 ? (
        <ul className="assignment-rows" aria-label="Changed files">
          {conflictsFirst.map((file) => (
            <Row key={file.path} file={file} />
          ))}
        </ul>
      ) : (
        <p className="muted">None of your files needed a change.</p>
      )}
      {files.length > 0 && (
        <p className="muted">The timeline has your files as they were: “Before the update”.</p>
      )}
    </>
  );
}

function Row({ file }: { file: UpdatedFile }) {
  const { path, outcome, conflicts = [], teachers_copy } = file;
  return (
    <li>
      <p>
        {outcome === "deleted" ? path : <FileLink path={path} />}
        <span className={isConflict(file) ? "tag warning" : "tag"}>{OUTCOMES[outcome]}</span>
      </p>
      {isConflict(file) && (
        <div className="muted">
          Yours was kept: {conflicts.join(", ").replace(/\.?$/, ".")}{" "}
          {teachers_copy && (
            <>
              Your teacher’s is in <FileLink path={teachers_copy} />.
            </>
          )}
        </div>
      )}
    </li>
  );
}

function FileLink({ path }: { path: string }) {
  const model = useModel();
  return (
    <button type="button" className="file-link" onClick={() => openInProject(model, path)}>
      {path}
    </button>
  );
}
