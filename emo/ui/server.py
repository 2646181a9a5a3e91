"""Starting the app. The page opens at once, while the models load behind it."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
import threading
from typing import TYPE_CHECKING, Any, NoReturn

from emo.errors import EmoError
from emo.paths import ASSETS
from emo.studio import Studio
from emo.ui import files
from emo.ui.workers import Worker

if TYPE_CHECKING:
    from emo.ui.jobs import Gpu, Jobs


def _warm_up(jobs: Jobs, encoders: bool) -> None:
    from emo.generation import library
    from emo.ui import bank

    jobs.whole.warmed()
    jobs.quick[1].warmed()
    with contextlib.suppress(EmoError):  # the stage shows the cause when it asks for the sounds
        bank.flac(0)
    if encoders:
        jobs.studio.warm_up()
    for name in library.names():
        with contextlib.suppress(EmoError):
            library.load(name)  # leaves its graph in the cache for the workers


def _refuse_urls() -> None:
    """Gradio would download a file that a visitor names by its URL."""
    import gradio as gr

    async def refuse(*_: Any, **__: Any) -> NoReturn:
        raise gr.Error("Upload the file: this server fetches no URL.", print_exception=False)

    gr.processing_utils.async_ssrf_protected_download = refuse


def serve(
    studio: Studio, host: str | None = None, port: int | None = None, browser: bool = False, gpu: Gpu | None = None
) -> None:
    """Run until interrupted. `gpu` is ZeroGPU's decorator, outside which nothing may compute on the device."""
    os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "HF_HUB_DISABLE_TELEMETRY": "1"}
    files.keep_tidy()
    quick = Worker().warmed()
    gc.disable()
    from emo import audio
    from emo.ui import guards, look, page, routes, track_routes
    from emo.ui.jobs import Jobs

    _refuse_urls()
    studio.registry  # noqa: B018 (a wrong device ends it here)
    if gpu:
        studio.warm_up(compute=False)
    jobs = Jobs(studio, quick, gpu)
    app = page.build(jobs)
    app.launch(
        server_name=host or os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1"),
        server_port=port,
        inbrowser=browser,
        theme=look.theme(),
        css_paths=[ASSETS / "page.css"],
        favicon_path=ASSETS / "icon.svg",
        max_file_size=audio.MAX_BYTES,
        app_kwargs={"routes": [*routes.build(jobs), *track_routes.build(jobs)]} | guards.app_settings(),
        footer_links=["api", "settings"],
        ssr_mode=False,
        run_history=False,
        prevent_thread_lock=True,
    )
    gc.freeze()  # searching all that is loaded by now for garbage would hold up the music for a third of a second
    gc.set_threshold(1000)
    gc.enable()
    threading.Thread(target=_warm_up, args=(jobs, not gpu), daemon=True).start()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    app.block_thread()
