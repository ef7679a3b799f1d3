// Turns clicks on a picture into the points of the form that mends a curve.
const holder = document.querySelector("#clickable");
const picture = holder.querySelector("img");
const field = document.querySelector("[name=points]");
const points = () => field.value.split(/\s+/).filter(Boolean);
const SAME_POINT_PX = 6;

function show() {
  holder.replaceChildren(picture, ...points().map((point) => {
    const [x, y] = point.split(",");
    const dot = document.createElement("span");
    Object.assign(dot.style, { left: `${100 * x}%`, top: `${100 * y}%` });
    return dot;
  }));
}

picture.addEventListener("click", ({ clientX, clientY }) => {
  const { left, top, width, height } = picture.getBoundingClientRect();
  const [x, y] = [(clientX - left) / width, (clientY - top) / height];
  const kept = points().filter((point) => {
    const [otherX, otherY] = point.split(",");
    return Math.hypot((otherX - x) * width, (otherY - y) * height) > SAME_POINT_PX;
  });
  if (kept.length === points().length) kept.push(`${x.toFixed(4)},${y.toFixed(4)}`);
  field.value = kept.join(" ");
  show();
});
field.addEventListener("input", show);
show();
