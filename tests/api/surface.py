"""Prints a crate's public API, one sorted line for each promise, from rustdoc's HTML.

The HTML is the one form that follows re-exports into other crates, which rustdoc's JSON does not.
To record the API again:

    cargo doc --no-deps --no-default-features --lib --package fgauth
    python3 tests/api/surface.py target/doc/fgauth > tests/api/public.txt
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The others that rustdoc lists are unstable, and differ between compilers.
AUTO_TRAITS = re.compile(r"\b(Send|Sync|Unpin|UnwindSafe|RefUnwindSafe) for ")
SECTION = re.compile(r'<h2 id="([\w-]+)" class="[^"]*section-header')
HEADER = re.compile(r'<h([34]) class="code-header">(.*?)</h\1>', re.DOTALL)
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
LOCAL_LINK = re.compile(r'<a class="(\w+)" href="([\w./]+\.html)"[^>]*>(\w+)</a>')


def declaration(page: str) -> str:
    found = DECLARATION.search(page)
    if found is None:
        sys.exit("a page has no declaration: rustdoc's HTML has changed")
    return found[1]


def read(path: Path) -> str:
    """A page with its aliases expanded, as rustdoc does only for another crate's items.

    An item of another module gets that module's name, since several are called `Error`.
    """

    def spell_out(link: re.Match[str]) -> str:
        kind, target, name = link[1], (path.parent / link[2]).resolve(), link[3]
        if kind == "type":
            alias = plain(declaration(target.read_text(encoding="utf-8")))
            return html.escape(alias.split(" = ", 1)[1].removesuffix(";"))
        return f"{target.parent.name}::{name}" if "/" in link[2] else name

    return LOCAL_LINK.sub(spell_out, path.read_text(encoding="utf-8"))


def plain(markup: str) -> str:
    """Code on one line, with nothing that depends on how rustdoc wrapped or folded it."""
    markup = re.sub(r"<summary.*?</summary>", "", markup)
    markup = re.sub(r"</?div[^>]*>", " ", markup)
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    text = text.replace("( ", "(").replace(", )", ")").replace(", }", " }")
    return text.removesuffix(" ⓘ").removesuffix(",")


def impls(section: str, markup: str) -> Iterator[str]:
    """Each trait that is implemented, its associated types, and each inherent member."""
    impl = ""
    for level, header in HEADER.findall(markup):
        text = plain(header)
        if level == "3":
            impl = text
        if section == "implementations":
            if level == "4":
                yield f"{impl} {{ {text} }}"
        elif section == "synthetic-implementations":
            if AUTO_TRAITS.search(text):
                yield text
        elif level == "3":
            if "StructuralPartialEq" not in text:
                yield text
        elif text.startswith("type "):
            yield f"{impl} {{ {text} }}"


def promises(page: str) -> Iterator[str]:
    yield plain(declaration(page))
    parts = SECTION.split(page)
    for section, markup in zip(parts[1::2], parts[2::2], strict=True):
        if section.endswith("implementations") and section != "blanket-implementations":
            yield from impls(section, markup)


def surface(root: Path) -> Iterator[str]:
    # The directory may also hold the pages of earlier builds, so only links are followed.
    modules = [root]
    while modules:
        module = modules.pop()
        prefix = "::".join(module.relative_to(root.parent).parts)
        yield f"{prefix}: mod"
        index = (module / "index.html").read_text(encoding="utf-8")
        for use in re.findall(r"<code>(pub use .*?)</code>", index):
            yield f"{prefix}: {plain(use)}"
        for link in re.findall(r'<dt[^>]*><a class="\w+" href="([^"]+)"', index):
            if link.endswith("/index.html"):
                modules.append((module / link).parent)
            else:
                name = link.split(".")[1]
                for promise in promises(read(module / link)):
                    promise = re.sub(r"\bSelf\b", name, promise)
                    yield f"{prefix}::{name}: {promise}"


if __name__ == "__main__":
    print("\n".join(sorted(set(surface(Path(sys.argv[1]))))))
