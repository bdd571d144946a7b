import { Check, ChevronDown, Dot, Eye, FileBraces, Plus, Variable } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Menu, MenuButton, type MenuItem } from "../ui/Menu";
import { attempt } from "../ui/toasts";
import { useStore } from "../workbench/store";
import type { Cell } from "./cell";
import { COMMANDS, type Command, type CommandName, menuOf, shortcutOf } from "./commands";
import { changeKernel, reachable, wake } from "./kernel";
import type { NotebookProps } from "./NotebookView";
import type { Notebook } from "./notebook";
import type { Status } from "./protocol";

const TYPES = { code: "toCode", markdown: "toMarkdown", raw: "toRaw" } as const;
const STATES = { off: "Off", starting: "Starting", idle: "Idle", busy: "Busy", dead: "Dead" };

export function Toolbar({ notebook, place, status }: NotebookProps & { status: Status }) {
  const { variables, readOnly } = useStore(notebook);
  const { active } = useStore(notebook.selection);
  useStore(notebook.services.session);
  const more = menuOf(
    notebook,
    ["runAbove", "runBelow", "restartAndRun"],
    ["undo", "redo", "clearAll"],
    ["lineNumbers", "keys"],
  );
  more.push({ label: "Open as text", icon: FileBraces, onSelect: place.openAsText });
  const menu = <MenuButton small label="Notebook actions" items={thenRefocus(notebook, more)} />;
  if (readOnly) {
    return (
      <div className="notebook-toolbar">
        <span className="tag role-tag">
          <Eye size={12} aria-hidden />
          Read-only
        </span>
        <span className="notebook-toolbar-gap" />
        <span className="muted">Kernel</span>
        <KernelState notebook={notebook} status={status} />
        {menu}
      </div>
    );
  }
  return (
    <div className="notebook-toolbar">
      <CommandButton notebook={notebook} name="runAndAdvance" text="Run" />
      <CommandButton notebook={notebook} name="runAll" text="Run all" />
      <CommandButton notebook={notebook} name="interrupt" />
      <CommandButton notebook={notebook} name="restart" />
      <hr />
      <CommandButton notebook={notebook} name="addBelow" icon={Plus} />
      {active && <TypePicker notebook={notebook} cell={active} />}
      <span className="notebook-toolbar-gap" />
      <KernelPicker notebook={notebook} status={status} />
      <IconButton
        small
        icon={Variable}
        label="Variables"
        aria-pressed={variables}
        onClick={() => notebook.show({ variables: !variables })}
      />
      {menu}
    </div>
  );
}

/** After a choice from the toolbar, the keyboard belongs in the cells again. */
function thenRefocus(notebook: Notebook, items: MenuItem[]): MenuItem[] {
  return items.map((item) => ({
    ...item,
    onSelect() {
      notebook.selection.refocus();
      item.onSelect();
    },
  }));
}

interface CommandButtonProps {
  notebook: Notebook;
  name: CommandName;
  icon?: Command["icon"];
  text?: string;
}

export function CommandButton({ notebook, name, icon, text }: CommandButtonProps) {
  const command: Command = COMMANDS[name];
  const shortcut = shortcutOf(command);
  return (
    <Button
      small
      variant="ghost"
      className={text ? undefined : "square"}
      icon={icon ?? command.icon}
      aria-label={text ?? command.label}
      title={shortcut ? `${command.label} (${shortcut})` : command.label}
      disabled={command.enabled?.(notebook) === false}
      onMouseDown={(event) => event.preventDefault()}
      onClick={() => {
        notebook.selection.refocus();
        command.run(notebook);
      }}
    >
      {text && <span className="notebook-button-text">{text}</span>}
    </Button>
  );
}

function TypePicker({ notebook, cell }: { notebook: Notebook; cell: Cell }) {
  const current = TYPES[useStore(cell).type] ?? TYPES.raw;
  const items = () =>
    menuOf(notebook, Object.values(TYPES)).map((item) => ({
      ...item,
      icon: item.label === COMMANDS[current].label ? Check : Dot,
    }));
  return (
    <Picker notebook={notebook} label="Cell type" items={items}>
      {COMMANDS[current].label}
    </Picker>
  );
}

function KernelState({ notebook, status: { kernel } }: { notebook: Notebook; status: Status }) {
  const { connected } = notebook.state;
  const { session } = notebook.services;
  const away = session.dozing ? "Asleep" : session.live ? "Connecting" : "Out of reach";
  return (
    <span className="kernel-state" data-state={connected ? kernel.state : "off"}>
      {connected ? STATES[kernel.state] : away}
    </span>
  );
}

function KernelPicker({ notebook, status }: { notebook: Notebook; status: Status }) {
  const { kernel } = status;

  const items = () =>
    attempt("Could not list the kernels", async () => {
      await wake(notebook);
      const { items } = await notebook.request({ type: "kernels" });
      const names = items.map((spec) => spec.display_name);
      const kernels = items.map((spec): MenuItem => {
        const { name, display_name: label } = spec;
        return {
          label: names.indexOf(label) === names.lastIndexOf(label) ? label : `${label} (${name})`,
          icon: name === notebook.state.status?.kernel.name ? Check : Dot,
          onSelect: () => changeKernel(notebook, spec),
        };
      });
      const controls = menuOf(notebook, [], ["interrupt", "restart", "shutDown"]);
      return [...kernels, ...controls];
    });

  return (
    <Picker notebook={notebook} label="Kernel" items={items} disabled={!reachable(notebook)}>
      <span className="truncate">{kernel.display_name || kernel.name || "Kernel"}</span>
      <KernelState notebook={notebook} status={status} />
    </Picker>
  );
}

interface PickerProps {
  notebook: Notebook;
  label: string;
  items(): MenuItem[] | Promise<MenuItem[] | undefined>;
  disabled?: boolean;
  children: ReactNode;
}

function Picker({ notebook, label, items, disabled, children }: PickerProps) {
  const [menu, setMenu] = useState<{ at: HTMLElement; items: MenuItem[] }>();
  return (
    <>
      <Button
        small
        variant="ghost"
        className="notebook-picker"
        title={label}
        disabled={disabled}
        aria-haspopup="menu"
        aria-expanded={menu !== undefined}
        // Taking the focus would close the menu, and the click would then open it again.
        onMouseDown={(event) => menu && event.preventDefault()}
        onClick={async ({ currentTarget: at }) => {
          at.focus();
          const found = menu ? undefined : await items();
          setMenu(found && { at, items: thenRefocus(notebook, found) });
        }}
      >
        <span className="visually-hidden">{label}: </span>
        {children}
        <ChevronDown size={12} aria-hidden />
      </Button>
      {menu && <Menu label={label} {...menu} onClose={() => setMenu(undefined)} />}
    </>
  );
}
