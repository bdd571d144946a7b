import { mount } from "../ui/mount";
import { AssignmentPage } from "./AssignmentPage";
import { ClassroomList } from "./ClassroomList";
import { ClassroomPage } from "./ClassroomPage";
import "./classrooms.css";
import "./cards.css";

mount(({ mayTeach }) => {
  const [, , classroomId, , assignmentId] = location.pathname.split("/");
  if (!classroomId) return <ClassroomList mayTeach={mayTeach === "true"} />;
  if (!assignmentId) return <ClassroomPage id={classroomId} mayTeach={mayTeach === "true"} />;
  return <AssignmentPage classroomId={classroomId} assignmentId={assignmentId} />;
});
