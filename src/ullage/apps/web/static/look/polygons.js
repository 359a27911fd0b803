// Plane geometry for drawing. A polygon is a list of [x, y], and y grows downwards.

export function area(points) {
  const cross = ([x, y], index) => x * points.at(index - 1)[1] - y * points.at(index - 1)[0];
  return Math.abs(points.map(cross).reduce((sum, each) => sum + each, 0)) / 2;
}

export const corners = ([x1, y1, x2, y2]) => [[x1, y1], [x2, y1], [x2, y2], [x1, y2]];

/** The part of a polygon that lies below the line y = `surface`. */
export function below(points, surface) {
  return points.flatMap(([x, y], index) => {
    const [nextX, nextY] = points[(index + 1) % points.length];
    const crossing = y > surface !== nextY > surface ? [[x + ((nextX - x) * (surface - y)) / (nextY - y), surface]] : [];
    return [...(y > surface ? [[x, y]] : []), ...crossing];
  });
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
