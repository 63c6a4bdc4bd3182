name: command
version: "1"
command: [sh, -c, 'grep -aoE "Abs|Split" "$0" || true', "{model}"]
rules:
  - {match: Split, verdict: unsupported}
  - {match: Abs, verdict: fallback}
