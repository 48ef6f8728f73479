runInPage(() => {
  const labels = every(".chart").map((chart) => chart.getAttribute("aria-label"));
  expect(
    "a chart for each figure",
    labels.filter((label) => label?.includes(" of flat")),
    [`counter ${markedUp} of flat, from 0 to -0.5`, "peak_memory of flat, from 2 MB to 3 MB"],
  );
});
