import { useEffect, useState } from "react";

/** The address of a tab, with filters set. */
export function addressOf(tab: string, filters: Record<string, string>): string {
  return `/admin?${new URLSearchParams({ tab, ...filters })}`;
}

export interface Filters<Name extends string> {
  values: Record<Name, string>;
  isAnySet: boolean;
  set(name: Name, value: string): void;
  clear(): void;
}

/** They live in the address, so that a view can be linked to and survives a reload. */
export function useFilters<Name extends string>(...names: Name[]): Filters<Name> {
  const each = (value: (name: Name) => string) =>
    Object.fromEntries(names.map((name) => [name, value(name)])) as Record<Name, string>;
  const inAddress = () => each((name) => new URLSearchParams(location.search).get(name) ?? "");
  const [values, setValues] = useState(inAddress);

  useEffect(() => {
    const follow = () => setValues(inAddress());
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  });

  function change(next: Record<Name, string>) {
    const address = new URL(location.href);
    for (const name of names) {
      if (next[name]) address.searchParams.set(name, next[name]);
      else address.searchParams.delete(name);
    }
    history.replaceState(null, "", address);
    setValues(next);
  }

  return {
    values,
    isAnySet: names.some((name) => values[name].trim()),
    set: (name, value) => change({ ...values, [name]: value }),
    clear: () => change(each(() => "")),
  };
}
