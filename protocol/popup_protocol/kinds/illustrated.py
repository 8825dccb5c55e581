"""The base classes for requests that can show pictures, and for the tools that send such requests."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from popup_protocol.kinds.arguments import ToolRequest, Words, as_strings
from popup_protocol.kinds.pictures import MOST_PICTURES, Picture
from popup_protocol.kinds.tool import UiTool, V
from popup_protocol.kinds.view import Image
from popup_protocol.model import Text

PicturePaths = Annotated[tuple[Words, ...], BeforeValidator(as_strings), Field(max_length=MOST_PICTURES)]


class Illustrated(ToolRequest):
    """A request that can show pictures."""

    # Maps each path that the agent gave to its loaded picture. `IllustratedTool.with_files` fills this in.
    picture_data: SkipJsonSchema[dict[Text, Picture]] = Field(default_factory=dict)

    @abstractmethod
    def picture_paths(self) -> Iterator[tuple[str, str]]:
        """Yield (field name, path) for each picture in the request."""

    def image(self, path: str, label: str = "") -> Image:
        """Return the loaded picture for this path as an `Image` to display. The label defaults to the file's name."""
        return Image(label or path.replace("\\", "/").rpartition("/")[2], self.picture_data.get(path))


R = TypeVar("R", bound=Illustrated)


class IllustratedTool(UiTool[R, V]):
    """A request kind that embeds its picture files in the request, so that a GUI on another machine can show them."""

    def parse(self, arguments: Mapping[str, Any]) -> R:
        return super().parse(arguments).model_copy(update={"picture_data": {}})

    def has_files(self, request: R) -> bool:
        return any(request.picture_paths())

    def with_files(self, request: R) -> R:
        from popup_protocol.kinds.picture_files import read_all  # Few calls need Pillow, which is slow to import.

        return request.model_copy(update={"picture_data": read_all(request.picture_paths())})
