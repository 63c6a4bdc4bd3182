name: hb_compile
version: "3"
description: Horizon's checker for J6 and S100, from OpenExplorer 3, which must be on your PATH
untried: true
command: [hb_compile, --model, "{model}", --march, "{target}"]
timeout: 15m
targets: any
opsets: {lowest: 10, highest: 19}
highest_ir: 9
rules:
  - {match: "(opset|ir) version of the model is", verdict: unsupported, refused_for: version}
  - match: "No quantifiable nodes|no node can execute on BPU"
    verdict: unsupported
    refused_for: context
  - {match: "There is an error in pass", verdict: crash}
  - {match: "\\bERROR\\b", verdict: unsupported}
  - {match: " CPU +-- |will be executed on CPU", verdict: fallback}
