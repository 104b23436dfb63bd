"""Pictures for a message. Each stands in the text as a chip, and goes wherever that text goes."""

import asyncio
import base64
import hashlib
import io
import re
from collections.abc import Callable
from pathlib import Path

from dsh_tui.config.paths import home_relative
from dsh_tui.control.core.actions import Declined
from dsh_tui.control.core.interfaces import Field
from dsh_tui.control.core.services import Services
from dsh_tui.control.core.typed_paths import dropped_files
from dsh_tui.document.document import ImageLimits
from dsh_tui.document.entries import Level
from dsh_tui.programs import output_of, python
from dsh_tui.runtime.values import Image
from dsh_tui.sanitize import one_line

_CHIP = re.compile(r"⟦▣ [^⟦⟧\n]{1,78}⟧")
_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
_MEDIA_TYPES = {"PNG": "png", "JPEG": "jpeg", "MPO": "jpeg", "WEBP": "webp", "GIF": "gif"}
_LONGEST_DROP = 20_000
_LONGEST_LABEL = 60
_KEPT = 40
_CLIPBOARD_SECONDS = 10.0
_GRAB = "import sys; from PIL import ImageGrab; ImageGrab.grabclipboard().save(sys.stdout.buffer, 'PNG')"


class Attachments:
    """One for a window, as a text can come back from the history in any of its chats."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._words = services.words
        self._images: dict[str, asyncio.Future[Image | str]] = {}
        """By chip. For one that turned out to be unfit, what to say of it."""

    def take_paste(self, text: str, directory: Path, draft: Field, limits: ImageLimits) -> bool:
        """Attach the pictures that a paste names. False if it is just text."""
        if len(text) > _LONGEST_DROP or not any(suffix in text.lower() for suffix in _SUFFIXES):
            return False
        paths = dropped_files(text, directory)
        if not paths or any(path.suffix.lower() not in _SUFFIXES for path in paths):
            return False
        for path in paths:
            self._attach(home_relative(path), _reader(path, limits.bytes + 1), f"{path} ", draft, limits)
        return True

    def take_clipboard(self, draft: Field, limits: ImageLimits) -> None:
        async def grab() -> None:
            if data := await output_of(
                python("-c", _GRAB), _CLIPBOARD_SECONDS, environment=self._services.environment
            ):
                self._attach(
                    f"clipboard-{hashlib.sha256(data).hexdigest()[:6]}.png", lambda: data, "", draft, limits
                )
            else:
                self._services.flash(self._words("image.none_on_clipboard"))

        self._services.start(grab())

    async def of(self, text: str, limits: ImageLimits) -> list[Image]:
        """What a message's chips stand for."""
        images = []
        for chip in dict.fromkeys(_CHIP.findall(text)):
            if chip not in self._images:
                self._services.notify(self._words("image.forgotten", name=chip[3:-1]), Level.WARNING)
            elif isinstance(image := await asyncio.shield(self._images[chip]), str):
                raise Declined(image)
            else:
                images.append(image)
        if len(images) > limits.count or sum(len(one.base64) for one in images) * 3 // 4 > limits.total_bytes:
            raise Declined(self._words("image.too_many", limit=limits.count, size=limits.total_bytes >> 20))
        return images

    def _attach(
        self, place: str, read: Callable[[], bytes], instead: str, draft: Field, limits: ImageLimits
    ) -> None:
        """It is read now, as a screenshot's file may be gone in a moment."""
        label = re.sub("[⟦⟧]", "", one_line(place))
        chip = f"⟦▣ {label if len(label) <= _LONGEST_LABEL else '…' + label[1 - _LONGEST_LABEL :]}⟧"
        loaded = asyncio.Future[Image | str]()

        async def load() -> None:
            try:
                loaded.set_result(await asyncio.to_thread(self._load, Path(label).name, read, limits))
            except Declined as error:
                loaded.set_result(told := self._words("image.not_attached", name=label, cause=error))
                self._services.notify(told, Level.ERROR)
                if chip in draft.value:
                    draft.set_value(draft.value.replace(f"{chip} ", chip).replace(chip, instead))

        self._images.pop(chip, None)
        self._images = dict([*self._images.items(), (chip, loaded)][-_KEPT:])
        draft.add_chip(chip)
        self._services.start(load())
        self._services.changed()

    def _load(self, name: str, read: Callable[[], bytes], limits: ImageLimits) -> Image:
        from PIL import Image as Pillow

        words = self._words
        too_wide = Declined(words("image.too_wide", side=limits.side, pixels=limits.pixels // 1_000_000))
        try:
            if len(data := read()) > limits.bytes:
                raise Declined(words("image.too_large", size=limits.bytes >> 20))
            with Pillow.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "GIF")) as picture:
                kind = picture.format
                (width, height) = picture.size
        except Pillow.DecompressionBombError:
            raise too_wide from None
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else None
            raise Declined(cause or words("image.wrong_type")) from error
        if max(width, height) > limits.side or width * height > limits.pixels:
            raise too_wide
        return Image(name, f"image/{_MEDIA_TYPES[str(kind)]}", base64.b64encode(data).decode())


def _reader(path: Path, most: int) -> Callable[[], bytes]:
    def read() -> bytes:
        with path.open("rb") as file:
            return file.read(most)

    return read
