"""Reads the SVG of a call graph back into nodes and edges."""

from dataclasses import dataclass
from xml.etree import ElementTree

from support.build import nprof

SVG = "{http://www.w3.org/2000/svg}"
TOOLTIP = "{http://www.w3.org/1999/xlink}title"


@dataclass
class Part:
    """`shape` has the attributes of the box or line, and `sizes` the font size of each text."""

    texts: list
    sizes: list
    shape: dict


@dataclass
class Picture:
    """Nodes go by their full names, and edges by (caller, callee)."""

    root: ElementTree.Element
    legend: str
    nodes: dict
    edges: dict
    names: list


def _text(element):
    return element.text.replace("\N{NO-BREAK SPACE}", " ")


def _part(group):
    texts = list(group.iter(f"{SVG}text"))
    sizes = [float(text.get("font-size")) for text in texts]
    return Part([_text(text) for text in texts], sizes, group.find(f".//{SVG}path").attrib)


def parse_picture(document):
    root = ElementTree.fromstring(document)
    graph = root.find(f"{SVG}g")
    names, nodes, edges = {}, {}, {}
    for group in graph.findall(f"{SVG}g[@class='node']"):
        name = group.find(f".//{SVG}a").get(TOOLTIP).split("\n")[0]
        names[group.findtext(f"{SVG}title")] = name
        nodes[name] = _part(group)
    for group in graph.findall(f"{SVG}g[@class='edge']"):
        edges[tuple(map(names.get, group.findtext(f"{SVG}title").split("->")))] = _part(group)
    legend = "\n".join(map(_text, graph.findall(f"{SVG}text")))
    return Picture(root, legend, nodes, edges, list(names.values()))


def draw(*arguments):
    return parse_picture(nprof("-svg", *arguments).stdout)
