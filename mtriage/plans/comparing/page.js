// Switches a map's layers, and moves and zooms it.
for (const map of document.querySelectorAll(".map")) {
  const svg = map.querySelector("svg");
  const switches = [...map.querySelectorAll("[data-switch]")];
  const layerOf = (input) => svg.querySelector(`[data-layer="${input.dataset.switch}"]`);

  const show = () => {
    for (const input of switches) layerOf(input).classList.toggle("off", !input.checked);
    for (const input of map.querySelectorAll("input[name]")) {
      for (const part of svg.querySelectorAll(`.${input.name}`)) part.classList.toggle("off", !input.checked);
    }
  };
  map.addEventListener("change", show);
  show();

  for (const button of map.querySelectorAll("[data-all]")) {
    button.onclick = () => {
      for (const input of switches) input.checked = button.dataset.all === "on";
      show();
    };
  }
  for (const input of switches) {
    input.parentNode.onmouseenter = () => layerOf(input).classList.add("lit");
    input.parentNode.onmouseleave = () => layerOf(input).classList.remove("lit");
  }

  const whole = svg.getAttribute("viewBox");
  const view = svg.viewBox.baseVal;
  const onGround = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const zoom = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const at = onGround(event);
    const factor = event.deltaY > 0 ? 1.2 : 1 / 1.2;
    view.x = at.x + (view.x - at.x) * factor;
    view.y = at.y + (view.y - at.y) * factor;
    view.width *= factor;
    view.height *= factor;
    svg.setAttribute("font-size", svg.getAttribute("font-size") * factor);
  };
  const fontSize = svg.getAttribute("font-size");
  svg.addEventListener("wheel", zoom, { passive: false });
  svg.onpointermove = (event) => {
    if (!event.buttons) return;
    const metres = svg.getScreenCTM().inverse().a;
    view.x -= event.movementX * metres;
    view.y -= event.movementY * metres;
  };
  svg.ondblclick = () => {
    svg.setAttribute("viewBox", whole);
    svg.setAttribute("font-size", fontSize);
  };
}
