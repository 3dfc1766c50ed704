"""Reports: single HTML files that hold their own pictures, run no script and print well."""

import base64
from typing import Any

import jinja2


def render_page(template: str, **values: Any) -> str:
    """`template` is a path in this package. It extends page.html, and every value in it is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("edge", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = data_url
    return environment.get_template(template).render(values)


def data_url(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
