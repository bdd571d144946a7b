import { mount } from "../ui/mount";
import { AllClassrooms } from "./AllClassrooms";
import { AssignmentPage } from "./AssignmentPage";
import { ClassroomList } from "./ClassroomList";
import { ClassroomPage } from "./ClassroomPage";
import "./classrooms.css";
import "./cards.css";

mount(({ mayTeach, admin }) => {
  const [, , classroomId, , assignmentId] = location.pathname.split("/");
  if (!classroomId)
    return (
      <div className="sections">
        <ClassroomList mayTeach={mayTeach === "true"} />
        {admin === "true" && <AllClassrooms />}
      </div>
    );
  if (!assignmentId) return <ClassroomPage id={classroomId} mayTeach={mayTeach === "true"} />;
  return <AssignmentPage classroomId={classroomId} assignmentId={assignmentId} />;
});
