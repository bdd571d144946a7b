import { TriangleAlert } from "lucide-react";
import { Component, type ReactNode, StrictMode } from "react";
import { createRoot, type Root } from "react-dom/client";
import { messageOf } from "../api/client";
import { Button } from "./Button";
import { Confirmations } from "./confirm";
import { EmptyState } from "./EmptyState";
import { Toasts } from "./toasts";
import "./ui.css";

/** Draws a screen in #root, with toasts and confirmations. `screen` gets #root's data-* values. */
export function mount(screen: (data: DOMStringMap) => ReactNode): void {
  const root = document.getElementById("root");
  if (!root) throw new Error("The page has no #root element.");
  mountIn(root, screen(root.dataset));
}

export function mountIn(element: HTMLElement, screen: ReactNode): Root {
  const root = createRoot(element, { onCaughtError: (error) => reportError(error) });
  root.render(
    <StrictMode>
      <CrashBoundary>{screen}</CrashBoundary>
      <Confirmations />
      <Toasts />
    </StrictMode>,
  );
  return root;
}

class CrashBoundary extends Component<{ children: ReactNode }, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <EmptyState
        icon={TriangleAlert}
        title="This page stopped working"
        actions={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        {this.state.problem}
      </EmptyState>
    );
  }
}
