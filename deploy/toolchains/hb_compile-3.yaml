name: hb_compile
version: "3"
description: Horizon's checker for J6 and S100, from OpenExplorer 3, which must be on your PATH
untried: true
command: [hb_compile, --model, "{model}", --march, "{target}"]
fixed_shapes: true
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
  # Of a Python exception it prints only the text, so Python's own are known by their words.
  - {match: "\\bERROR\\b.*(No module named|cannot open shared object)", verdict: error}
  - match: "\\bERROR\\b.*(has no attribute|index .*out of (range|bounds)|by zero|maximum recursion)"
    verdict: crash
  - match: "\\bERROR\\b.*(object is not \\w+able|has no len|operand type|values to unpack|not defined)"
    verdict: crash
  - match: "\\bERROR\\b.*(before assignment|positional argument|unexpected keyword argument)"
    verdict: crash
  # A KeyError is only its key, and a failed assertion may have no text.
  - {match: "\\bERROR\\b *('[^']*'|\\d+)? *$", verdict: crash}
  - {match: "\\bERROR\\b", verdict: unsupported}
  - {match: "\\| *CPU *\\|| CPU +-- |will be executed on CPU", verdict: fallback}
