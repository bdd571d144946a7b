/** The item to select when `leaving` goes: the one after it, or else the one before. */
export function successor<Item>(items: Item[], leaving: Item): Item | null {
  const index = items.indexOf(leaving);
  return items[index + 1] ?? items[index - 1] ?? null;
}
