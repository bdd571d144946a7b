import { lazy } from "react";
import { api, body } from "../api/client";
import { useLoad } from "../api/useLoad";
import {
  type AssignmentProps,
  classroomPath,
  inAssignment,
  inClassroom,
  useClassroomEvents,
} from "./api";
import { LoadedPage } from "./LoadedPage";
import { PageHeader } from "./PageHeader";
import { Setup } from "./setup/Setup";
import { StudentAssignment } from "./student/StudentAssignment";
import { type Tab, Tabs } from "./Tabs";

const Live = lazy(async () => ({ default: (await import("./live/Live")).Live }));
const Grading = lazy(async () => ({ default: (await import("./grading/Grading")).Grading }));

interface AssignmentPageProps {
  classroomId: string;
  assignmentId: string;
}

export function AssignmentPage({ classroomId, assignmentId }: AssignmentPageProps) {
  const load = useLoad(async () => {
    const [classroom, assignment] = await Promise.all([
      body(api.GET("/api/v1/classrooms/{classroom_id}", inClassroom(classroomId))),
      body(api.GET("/api/v1/assignments/{assignment_id}", inAssignment(assignmentId))),
    ]);
    return { classroom, assignment };
  });
  useClassroomEvents(classroomId, load.reload);

  return (
    <LoadedPage load={load} what="assignment">
      {(data) => {
        const Page = data.assignment.setup ? ForStaff : StudentAssignment;
        return <Page {...data} onChanged={load.reload} />;
      }}
    </LoadedPage>
  );
}

function ForStaff(props: AssignmentProps) {
  const { classroom, assignment } = props;
  const setup = assignment.setup && <Setup {...props} setup={assignment.setup} />;
  const tabs: Tab[] = [
    { id: "setup", label: "Setup", content: setup, isKept: true },
    { id: "live", label: "Live", content: <Live {...props} /> },
    { id: "grading", label: "Grading", content: <Grading {...props} /> },
  ];
  return (
    <div className="class-page full-width">
      <PageHeader
        parent={{ name: classroom.name, href: classroomPath(classroom.id) }}
        title={assignment.title}
        about={!assignment.is_published && <span className="tag">Draft</span>}
      />
      <Tabs label="Assignment" tabs={tabs} />
    </div>
  );
}
