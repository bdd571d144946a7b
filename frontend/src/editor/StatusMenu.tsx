import { Check } from "lucide-react";
import { useState } from "react";
import { Menu, type MenuItem } from "../ui/Menu";

interface Props {
  /** What the value is of. */
  name: string;
  value: string;
  items: MenuItem[];
  /** A second list, which the last item of the first one opens. */
  more?: { label: string; items: MenuItem[] };
  disabled?: boolean;
}

/** A value in the status bar, with the ways to change it. */
export function StatusMenu({ name, value, items, more, disabled }: Props) {
  const [anchor, setAnchor] = useState<HTMLElement>();
  const [showsMore, setShowsMore] = useState(false);
  const first = items.map((item) => ({
    ...item,
    icon: item.label.endsWith(` ${value}`) ? Check : undefined,
  }));
  const opener = more && {
    label: more.label,
    separated: true,
    onSelect() {
      setShowsMore(true);
      setAnchor(anchor);
    },
  };
  return (
    <>
      <button
        type="button"
        className="status-button status-detail"
        title={name}
        aria-label={`${name}: ${value}`}
        aria-haspopup="menu"
        aria-expanded={anchor !== undefined}
        disabled={disabled}
        // Taking the focus would close the menu, and the click would then open it again.
        onMouseDown={(event) => anchor && event.preventDefault()}
        onClick={({ currentTarget }) => {
          setShowsMore(false);
          setAnchor(anchor ? undefined : currentTarget);
        }}
      >
        {value}
      </button>
      {anchor && (
        <Menu
          key={String(showsMore)}
          label={name}
          items={showsMore && more ? more.items : [...first, ...(opener ? [opener] : [])]}
          at={anchor}
          onClose={() => setAnchor(undefined)}
        />
      )}
    </>
  );
}
