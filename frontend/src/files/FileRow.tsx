import type { ItemInstance } from "@headless-tree/core";
import { ChevronDown, ChevronRight, CornerDownRight, File } from "lucide-react";
import type { ComponentProps, CSSProperties } from "react";
import { focusArea } from "../workbench/focus";
import { useModel } from "../workbench/model";
import { NameInput } from "../workbench/NameInput";
import { useStore } from "../workbench/store";
import { applyName } from "./actions";
import type { Naming } from "./explorer";
import { iconFor } from "./icons";
import { splitExtension } from "./paths";
import type { Row } from "./useFileTree";

export const ROW_HEIGHT = 24;

interface FileRowProps extends ComponentProps<"div"> {
  item: ItemInstance<Row>;
  top: number;
}

export function FileRow({ item, top, ...rest }: FileRowProps) {
  const { naming, selected } = useStore(useModel().explorer);
  const row = item.getItemData();
  const name = item.getItemName();
  const renaming = naming?.action === "rename" && naming.path === item.getId();
  const style = { top, height: ROW_HEIGHT, "--level": item.getItemMeta().level } as CSSProperties;
  const Icon = iconOf(item, naming);
  return (
    <div
      {...item.getProps()}
      {...rest}
      role="treeitem"
      tabIndex={undefined}
      className="file-row"
      style={style}
      aria-selected={item.getId() === selected}
      data-kind={row.kind}
      data-focused={item.isFocused()}
      data-dimmed={name.startsWith(".")}
    >
      {Icon && <Icon size={14} aria-hidden />}
      {naming && (renaming || row.kind === "new") ? (
        <RowNameInput naming={naming} name={renaming ? name : ""} isFolder={item.isFolder()} />
      ) : (
        <span className="truncate" title={name}>
          {name}
        </span>
      )}
      {row.kind === "entry" && row.entry.type === "symlink" && (
        <CornerDownRight className="file-row-link" size={12} aria-hidden />
      )}
    </div>
  );
}

function iconOf(item: ItemInstance<Row>, naming: Naming | null) {
  const row = item.getItemData();
  if (row.kind === "note") return null;
  if (row.kind === "new") return naming?.action === "folder" ? ChevronRight : File;
  if (!item.isFolder()) return iconFor(row.entry.name);
  return item.isExpanded() ? ChevronDown : ChevronRight;
}

function RowNameInput(props: { naming: Naming; name: string; isFolder: boolean }) {
  const { naming, name, isFolder } = props;
  const model = useModel();
  return (
    <NameInput
      label={naming.action === "rename" ? "New name" : `Name of the new ${naming.action}`}
      initial={name}
      selected={isFolder ? undefined : splitExtension(name)[0].length}
      onSubmit={(typed) => applyName(model, naming, typed)}
      onDone={({ byKey, submitted }) => {
        if (model.explorer.state.naming === naming) model.explorer.setNaming(null);
        if (byKey) focusArea(submitted && naming.action === "file" ? "editor" : "files");
      }}
    />
  );
}
