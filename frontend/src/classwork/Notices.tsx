import { useModel, useSession } from "../workbench/model";
import { useStore } from "../workbench/store";
import { PreviewNotice, SourceNotice } from "./PreparingNotices";
import { PresentationNotice } from "./PresentationNotice";
import { StudentNotices } from "./StudentNotices";
import { VisitNotice } from "./VisitNotice";

/** The strips above the workbench of a sandbox that a classroom uses. */
export default function Notices() {
  const { part, classroom, assignment, work } = useStore(useModel().classwork);
  const { phase } = useSession();
  if (!classroom || phase === "revoked" || phase === "deleted") return null;
  const isPreview = part === "student" && classroom.role !== "student";
  return (
    <>
      {part === "visitor" && work && <VisitNotice work={work} />}
      {part === "author" && assignment && <SourceNotice assignment={assignment} />}
      {isPreview && assignment && <PreviewNotice classroom={classroom} assignment={assignment} />}
      {part === "student" && work && <StudentNotices work={work} />}
      <PresentationNotice classroom={classroom} />
    </>
  );
}
