import { useDeferredValue, useRef, useState } from "react";
import { messageOf } from "../../api/client";
import { useBusy } from "../../dashboard/useBusy";
import { Markdown } from "../../markdown/Markdown";
import { Button } from "../../ui/Button";
import { Field, TextAreaField } from "../../ui/Field";
import { serverNow } from "../../workbench/clock";
import type { AssignmentProps, AssignmentSetup } from "../api";
import { Card } from "../Card";
import { Checkbox, NameField } from "../fields";
import { clockValue, zoneName } from "../time";
import { Checks } from "./Checks";
import { HandOut } from "./HandOut";
import { LatestFix } from "./PushResults";
import { Source } from "./Source";
import { useDraft } from "./useDraft";
import "./setup.css";

export function Setup({ setup, ...given }: AssignmentProps & { setup: AssignmentSetup }) {
  const { classroom, assignment } = given;
  const draft = useDraft(given, setup);
  const form = useRef<HTMLFormElement>(null);
  const [problem, setProblem] = useState<string>();
  const [busy, whileBusy] = useBusy();
  const instructions = useDeferredValue(draft.values.instructions);
  const isTeacher = classroom.role === "teacher";

  const zone = classroom.time_zone;
  const { due_at } = draft.values;
  const isMoved = due_at !== "" && due_at !== clockValue(assignment.due_at, zone);
  const isOverdue = isMoved && due_at <= clockValue(new Date(serverNow()).toISOString(), zone);

  async function save() {
    setProblem(undefined);
    if (!form.current?.reportValidity()) return false;
    try {
      await whileBusy(draft.save());
      return true;
    } catch (error) {
      setProblem(messageOf(error));
      return false;
    }
  }

  const props = { ...given, setup, isTeacher, save };
  const text: typeof draft.text = (name) => ({ ...draft.text(name), disabled: !isTeacher });
  const flag: typeof draft.flag = (name) => ({ ...draft.flag(name), disabled: !isTeacher });

  return (
    <form
      ref={form}
      className="class-columns setup"
      aria-label="Setup"
      onSubmit={(event) => {
        event.preventDefault();
        void save();
      }}
    >
      <div>
        {isTeacher ? (
          <Source {...props} />
        ) : (
          <p className="banner">Only a teacher can change the setup.</p>
        )}
        <div className="panel class-card">
          <div className="setup-writing">
            <div>
              <NameField label="Title" {...text("title")} />
              <TextAreaField
                label="Instructions"
                className="code-input"
                rows={9}
                placeholder="In Markdown, with code blocks and $maths$. Students see them beside their code."
                {...text("instructions")}
              />
            </div>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
            <section className="setup-preview" aria-label="How it will look" tabIndex={0}>
              {instructions.trim() ? (
                <Markdown source={instructions} />
              ) : (
                <p className="muted">The instructions show here as students will see them.</p>
              )}
            </section>
          </div>
        </div>
        <Checks {...props}>
          <div className="field-row">
            <Field
              label="Points that you give by hand"
              hint="For style, or for written answers."
              type="number"
              required
              min={0}
              max={100_000}
              step="any"
              {...text("manual_points")}
            />
            <Field
              label="Time limit in seconds"
              hint="For all of a submission's checks together."
              type="number"
              required
              min={1}
              max={3600}
              {...text("time_limit_s")}
            />
          </div>
          <Checkbox
            label="Show the scores of hidden checks on submitting"
            hint="Otherwise students get them when you return their work."
            {...flag("shows_scores_at_once")}
          />
        </Checks>
        {setup.published && setup.started > 0 && (
          <LatestFix key={setup.published.number} {...props} />
        )}
      </div>
      <div>
        <HandOut {...props} />
        <Card title="Deadline">
          <Field
            label="Due"
            type="datetime-local"
            min="2000-01-01T00:00"
            max="2200-12-31T23:59"
            hint={`${zoneName(zone)} time. Work that is not submitted by then is collected as it is.`}
            {...text("due_at")}
          />
          {isOverdue && (
            <p className="banner warning" role="status">
              This time has passed. Saving it collects unsubmitted work at once.
            </p>
          )}
          <Checkbox label="Accept late work" {...flag("accepts_late")} />
        </Card>
        <Card title="Special files" about="One name or pattern to a line.">
          <TextAreaField
            label="Hidden files"
            className="code-input"
            rows={2}
            hint={`Only grading gets them: put secret tests and solutions here.${assignment.is_published ? " A change holds once you push a fix." : ""}`}
            {...text("hidden")}
          />
          <TextAreaField
            label="Protected files"
            className="code-input"
            rows={6}
            hint="Students get them, but grading uses your version."
            {...text("protected")}
          />
        </Card>
      </div>
      {draft.isDirty && (
        <div className="save-bar">
          <p className={problem ? "field-error" : undefined} role={problem ? "alert" : "status"}>
            {problem ?? "You have changes that are not saved."}
          </p>
          <Button
            onClick={() => {
              draft.discard();
              setProblem(undefined);
            }}
          >
            Discard
          </Button>
          <Button type="submit" variant="primary" busy={busy}>
            Save
          </Button>
        </div>
      )}
    </form>
  );
}
