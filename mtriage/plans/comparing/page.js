// Switches a map's layers, and moves and zooms it.

/** @param {Element} map @param {SVGSVGElement} svg */
function switchLayers(map, svg) {
  const inputs = [...map.querySelectorAll("input")];
  const switches = inputs.filter((input) => "switch" in input.dataset);
  /** @param {HTMLInputElement} input */
  const layerOf = (input) => svg.querySelector(`[data-layer="${input.dataset.switch}"]`);

  const show = () => {
    for (const input of switches) layerOf(input)?.classList.toggle("off", !input.checked);
    for (const input of inputs.filter(({ name }) => name)) {
      for (const part of svg.querySelectorAll(`.${input.name}`)) part.classList.toggle("off", !input.checked);
    }
  };
  map.addEventListener("change", show);
  show();

  for (const button of map.querySelectorAll("[data-all]")) {
    button.addEventListener("click", () => {
      for (const input of switches) input.checked = button.getAttribute("data-all") === "on";
      show();
    });
  }
  for (const input of switches) {
    input.parentNode?.addEventListener("mouseenter", () => layerOf(input)?.classList.add("lit"));
    input.parentNode?.addEventListener("mouseleave", () => layerOf(input)?.classList.remove("lit"));
  }
}

/** @param {SVGSVGElement} svg */
function moveAndZoom(svg) {
  const [whole, fontSize] = ["viewBox", "font-size"].map((name) => svg.getAttribute(name) ?? "");
  const view = svg.viewBox.baseVal;
  const toGround = () => (svg.getScreenCTM() ?? new DOMMatrix()).inverse();
  /** @param {WheelEvent} event */
  const zoom = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(toGround());
    const factor = event.deltaY > 0 ? 1.2 : 1 / 1.2;
    view.x = at.x + (view.x - at.x) * factor;
    view.y = at.y + (view.y - at.y) * factor;
    view.width *= factor;
    view.height *= factor;
    svg.setAttribute("font-size", String(Number(svg.getAttribute("font-size")) * factor));
  };
  svg.addEventListener("wheel", zoom, { passive: false });
  svg.onpointermove = (event) => {
    if (!event.buttons) return;
    const metres = toGround().a;
    view.x -= event.movementX * metres;
    view.y -= event.movementY * metres;
  };
  svg.ondblclick = () => {
    svg.setAttribute("viewBox", whole);
    svg.setAttribute("font-size", fontSize);
  };
}

for (const map of document.querySelectorAll(".map")) {
  const svg = /** @type {SVGSVGElement} */ (map.querySelector("svg"));
  switchLayers(map, svg);
  moveAndZoom(svg);
}
