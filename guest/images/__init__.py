"""The part of a template's build that happens inside its throwaway sandbox."""

# Where such a sandbox sees, read-only, the images that its result will be laid over.
BENEATH = "/.forkyard/beneath"
