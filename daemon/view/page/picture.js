// Draws the picture, with a column for each line and depth downward, and its colour bar.

import { Plot, ticks } from "./plot.js";

/** Evenly spaced colours, each brighter (or, in ink, darker) than the last. */
const COLOUR_MAPS = {
  ember: [0x04040c, 0x23104a, 0x6b1a68, 0xb73552, 0xec6f26, 0xfbbb3c, 0xfffbd6],
  grey: [0x000000, 0xffffff],
  ink: [0xffffff, 0x000000],
};

/** Returns red, green and blue for a fraction from 0 to 1. */
function colourAt(colourMap, fraction) {
  const place = Math.min(Math.max(fraction, 0), 1) * (colourMap.length - 1);
  const index = Math.min(Math.floor(place), colourMap.length - 2);
  return [16, 8, 0].map((shift) => {
    const [from, to] = [(colourMap[index] >> shift) & 255, (colourMap[index + 1] >> shift) & 255];
    return Math.round(from + (to - from) * (place - index));
  });
}

export const decibels = (frame, count) => frame.low + (count / 255) * (frame.high - frame.low);

/** Levels run from the noise floor to the brightest structure, as in spectractl snapshot. */
export function automaticLevels(frame) {
  const histogram = new Uint32Array(256);
  for (const count of frame.counts) histogram[count]++;
  const quantile = (fraction) => {
    let left = fraction * frame.counts.length;
    const count = histogram.findIndex((pixels) => {
      left -= pixels;
      return left <= 0;
    });
    return decibels(frame, count);
  };
  return [quantile(0.5), Math.max(quantile(0.999), quantile(0.5) + 10)];
}

function paint(frame, [low, high], colourMap) {
  const palette = new Uint8Array(256 * 4);
  for (let count = 0; count < 256; count++) {
    const fraction = (decibels(frame, count) - low) / (high - low);
    palette.set([...colourAt(colourMap, fraction), 255], count * 4);
  }
  const { width, height, counts } = frame;
  const image = new ImageData(width, height);
  const [pixels, colours] = [new Uint32Array(image.data.buffer), new Uint32Array(palette.buffer)];
  for (let line = 0; line < width; line++) {
    for (let bin = 0; bin < height; bin++) {
      pixels[bin * width + line] = colours[counts[line * height + bin]];
    }
  }
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawColourBar(plot, levels, colourMap) {
  const { context, top, height } = plot;
  const left = plot.left + plot.width + 14;
  const gradient = context.createLinearGradient(0, top + height, 0, top);
  for (let i = 0; i < colourMap.length; i++) {
    const fraction = i / (colourMap.length - 1);
    gradient.addColorStop(fraction, `rgb(${colourAt(colourMap, fraction)})`);
  }
  context.fillStyle = gradient;
  context.fillRect(left, top, 12, height);
  for (const level of ticks(levels, height / 70)) {
    const pixelY = top + ((levels[1] - level) / (levels[1] - levels[0])) * height;
    plot.text(level, left + 18, pixelY, "left");
  }
  plot.text("dB", left + 6, top + height + 27);
}

export function drawPicture(canvas, frame, levels, mapName) {
  const bins = [frame.firstBin + frame.bins, frame.firstBin];
  const plot = new Plot(canvas, [0, frame.lines], bins, { left: 50, right: 58 });
  const colourMap = COLOUR_MAPS[mapName];
  // A frame of few lines or bins keeps its sharp cells.
  plot.context.imageSmoothingEnabled = Math.min(frame.width, frame.height) > 200;
  plot.context.drawImage(
    paint(frame, levels, colourMap),
    ...[0, 0, frame.lines / frame.lineStep, frame.bins / frame.binStep],
    ...[plot.left, plot.top, plot.width, plot.height],
  );
  plot.axes("line", "bin", { grid: false, yTicks: ticks(bins, plot.height / 70, 1) });
  drawColourBar(plot, levels, colourMap);
  return plot;
}
