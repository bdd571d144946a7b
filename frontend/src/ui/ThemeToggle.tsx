import { Contrast } from "lucide-react";
import { useSyncExternalStore } from "react";
import { currentTheme, onThemeChange, type Theme, toggleTheme } from "../design/theme";
import { IconButton } from "./Button";

export function useTheme(): Theme {
  return useSyncExternalStore(onThemeChange, currentTheme);
}

export function ThemeToggle() {
  return <IconButton icon={Contrast} label="Switch theme" onClick={toggleTheme} />;
}
