import { Component, type ReactNode } from "react";
import { messageOf } from "../../api/client";

interface Props {
  /** What is being drawn. Another gets a fresh try. */
  subject: unknown;
  children: ReactNode;
}

interface State {
  subject?: unknown;
  problem: string | null;
}

/** A file can hold anything, and what cannot be drawn must not take the page down with it. */
export class Contained extends Component<Props, State> {
  override state: State = { problem: null };

  static getDerivedStateFromProps({ subject }: Props, state: State) {
    return subject === state.subject ? null : { subject, problem: null };
  }

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  override render() {
    const { problem } = this.state;
    if (problem === null) return this.props.children;
    return <p className="output-note">This could not be shown: {problem}</p>;
  }
}
