import { Copy, ListChecks, Pencil, Plus, Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../../api/client";
import { formatPoints } from "../../classwork/TestList";
import { ask } from "../../ui/ask";
import { Button } from "../../ui/Button";
import { confirm } from "../../ui/confirm";
import { MenuButton, type MenuItem } from "../../ui/Menu";
import { plural } from "../../ui/plural";
import { attempt, toast } from "../../ui/toasts";
import { ActionButton } from "../ActionButton";
import { inAssignment } from "../api";
import { Card } from "../Card";
import { type Check, changeChecks, type SetupProps } from "./api";
import { CheckDialog } from "./CheckDialog";

const inPoints = (points: number) => `${formatPoints(points)} ${points === 1 ? "point" : "points"}`;

function summaryOf(check: Check): string {
  if (check.kind === "output") return inPoints(check.points ?? 0);
  const { tests = [] } = check;
  if (tests.length === 0) return "Its tests are found on publishing";
  const hidden = check.hidden ? 0 : tests.filter((test) => test.hidden).length;
  const points = tests.reduce((sum, test) => sum + (test.points ?? 0), 0);
  return `${plural(tests.length, "test")}${hidden ? `, ${hidden} hidden` : ""} · ${inPoints(points)}`;
}

export function Checks(props: SetupProps & { children: ReactNode }) {
  const { assignment, setup, isTeacher, save, onChanged, children } = props;

  async function change(edit: (checks: Check[]) => Check[]) {
    await changeChecks(assignment.id, edit);
    await onChanged();
    if (setup.submitted > 0)
      toast("Saved the checks", {
        detail: "Regrade to run them on work that is submitted already.",
      });
  }

  /** `replaced` is the name of the check that it takes the place of. */
  function edit(initial?: Partial<Check>, replaced?: string) {
    const put = (check: Check) =>
      change((all) => {
        if (check.name !== replaced && all.some(({ name }) => name === check.name))
          throw new Error(
            `Another check is named “${check.name}”. Give this one a name of its own.`,
          );
        const place = all.findIndex(({ name }) => name === replaced);
        return place < 0 ? [...all, check] : all.with(place, check);
      });
    void ask((done) => (
      <CheckDialog initial={initial} isNew={!replaced} onSave={put} onClose={done} />
    ));
  }

  async function remove({ name }: Check) {
    const body = "Its points no longer count in anyone's score.";
    if (await confirm({ title: `Delete the check ${name}?`, body, action: "Delete", danger: true }))
      await attempt("Could not delete the check", () =>
        change((all) => all.filter((each) => each.name !== name)),
      );
  }

  async function findTests() {
    if (!(await save())) return;
    await api.POST("/api/v1/assignments/{assignment_id}/tests", inAssignment(assignment.id));
    await onChanged();
    toast("Found the tests", { detail: "Edit a check to set each test's points." });
  }

  const menuOf = (check: Check): MenuItem[] => [
    { label: "Edit", icon: Pencil, onSelect: () => edit(check, check.name) },
    { label: "Duplicate", icon: Copy, onSelect: () => edit({ ...check, name: "" }) },
    { label: "Delete", icon: Trash2, danger: true, onSelect: () => remove(check) },
  ];
  // Most assignments run one program on several inputs.
  const command = setup.checks.findLast(({ kind }) => kind === "output")?.command;

  return (
    <Card
      title="Checks"
      about={
        setup.checks.length > 0
          ? `${inPoints(assignment.max_score)} in all. Students can run the visible checks as they work.`
          : "Optional. They grade each submission for you, and students can run the visible ones."
      }
      actions={
        isTeacher && (
          <>
            {setup.checks.some(({ kind }) => kind === "junit") && (
              <ActionButton icon={ListChecks} failure="Could not find the tests" run={findTests}>
                Find tests
              </ActionButton>
            )}
            <Button icon={Plus} onClick={() => edit({ command })}>
              Add a check
            </Button>
          </>
        )
      }
    >
      {setup.checks.length > 0 && (
        <ul className="setup-checks" aria-label="Checks">
          {setup.checks.map((check) => (
            <li key={check.name}>
              <span className="row-title">
                <span className="truncate">{check.name}</span>
                {check.hidden && <span className="tag">Hidden</span>}
              </span>
              <code className="truncate">{check.command}</code>
              <span className="muted">{summaryOf(check)}</span>
              {isTeacher && (
                <MenuButton small label={`Actions for ${check.name}`} items={menuOf(check)} />
              )}
            </li>
          ))}
        </ul>
      )}
      {children}
    </Card>
  );
}
