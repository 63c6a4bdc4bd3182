"""Tab in real shells, on a terminal, with the package's completion."""

import os
import pty
import select
import subprocess

import pytest

from support.deployment import tool
from support.tools import wait_until

# Each shell loads the completion and binds Ctrl-T to saving the line that is being edited.
BASH = r"""
source "$SHARE/bash-completion/completions/opgrid"
bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" >>"$HOME/lines"; READLINE_LINE='
"""
ZSH = """
fpath=("$SHARE/zsh/site-functions" $fpath)
autoload -U compinit && compinit -u -D
save() { print -r -- "$BUFFER" >>"$HOME/lines"; BUFFER= }
zle -N save && bindkey -e '^T' save
"""
FISH = """
source $SHARE/fish/vendor_completions.d/opgrid.fish
bind ctrl-t 'commandline >>$HOME/lines; commandline ""'
"""
COMPLETED = {
    "opgrid subm": "opgrid submit",
    "opgrid coord": "opgrid coordinator",
    "opgrid toolchains ima": "opgrid toolchains image",
    "opgrid submit --no-c": "opgrid submit --no-cache",
    "opgrid submit --toolc": "opgrid submit --toolchain",
    "opgrid coordinator --tls-k": "opgrid coordinator --tls-key",
    "opgrid edit a --break-f": "opgrid edit a --break-fusion",
    "opgrid submit -t opencv@4.13": "opgrid submit -t opencv@4.13.0",
    "opgrid worker -t nncase@2.11.0:k": "opgrid worker -t nncase@2.11.0:k230",
    "opgrid toolchains install mn": "opgrid toolchains install mnn@3.6.1",
    "opgrid merge a b --combine con": "opgrid merge a b --combine concat",
    "opgrid report l": "opgrid report last",
    "opgrid submit --no-cache spe": "opgrid submit --no-cache speech.onnx",
    "opgrid submit -t too": "opgrid submit -t tool.yaml",
    "opgrid shard a -o spe": "opgrid shard a -o spe",
    "opgrid shard a -o cas": "opgrid shard a -o cases",
    "opgrid submit --server spe": "opgrid submit --server spe",
}


def start_command(shell, home):
    if shell == "bash":
        (home / "setup").write_text(BASH)
        return ["bash", "--rcfile", home / "setup"]
    if shell == "zsh":
        (home / ".zshrc").write_text(ZSH)
        return [tool("zsh"), "--no-globalrcs"]
    return [tool("fish"), "--no-config", "--init-command", FISH]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_completes(shell, package, tmp_path):
    (tmp_path / "cases").mkdir()
    for name in ("speech.onnx", "tool.yaml", "lines"):
        (tmp_path / name).touch()
    environment = {
        "PATH": f"{package}/bin:{os.defpath}",
        "HOME": str(tmp_path),
        "SHARE": str(package / "share"),
        "TERM": "dumb",
    }
    terminal, its_end = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *start_command(shell, tmp_path)],
        cwd=tmp_path,
        env=environment,
        **dict.fromkeys(("stdin", "stdout", "stderr"), its_end),
    )

    def saved():
        while select.select([terminal], [], [], 0)[0]:
            print(os.read(terminal, 65536).decode(errors="replace"), end="")
        return [line.rstrip(" /") for line in (tmp_path / "lines").read_text().splitlines()]

    try:
        # Keys that come before the line editor has the terminal would be taken as text.
        wait_until(lambda: os.write(terminal, b"\x14") and saved())
        for typed in COMPLETED:
            os.write(terminal, f"{typed}\t\x14".encode())
        wait_until(lambda: len(list(filter(None, saved()))) == len(COMPLETED))
        assert list(filter(None, saved())) == list(COMPLETED.values())
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(its_end)
