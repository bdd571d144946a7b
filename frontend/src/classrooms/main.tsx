import { mount } from "../ui/mount";
import { AssignmentPage } from "./AssignmentPage";
import "./classrooms.css";

mount(() => {
  const [, , classroomId, , assignmentId] = location.pathname.split("/");
  if (classroomId && assignmentId)
    return <AssignmentPage classroomId={classroomId} assignmentId={assignmentId} />;
  return null;
});
