#!/bin/sh
# Build .venv-reference: fadtk and the packages behind its encoders, which cannot be installed beside current Gradio.
# Does nothing when the environment is already what these files describe.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
venv=$here/../../.venv-reference
stamp=$(cat "$here/setup.sh" "$here/requirements.txt" "$here/requirements-no-deps.txt" | cksum)
[ "$(cat "$venv/stamp" 2>/dev/null)" = "$stamp" ] && exit 0

"${PYTHON:-python3}" -m venv "$venv"
install() { "$venv/bin/python" -m pip install --quiet --no-compile "$@"; }
install torch==2.13.0
install -r "$here/requirements.txt"
install --no-deps -r "$here/requirements-no-deps.txt"
# torchaudio's compiled parts are tied to another torch. Loading, resampling and saving work without them.
find "$venv"/lib/python*/site-packages/torchaudio "$venv"/lib/python*/site-packages/torio -name '*.so' -delete
echo "$stamp" > "$venv/stamp"
