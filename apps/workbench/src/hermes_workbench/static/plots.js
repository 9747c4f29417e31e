// Draws each figure that follows a .plot element, in the colours of the page's theme.
function drawPlots() {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name) => theme.getPropertyValue(`--${name}`).trim();
  const axis = { gridcolor: colour("line"), zerolinecolor: colour("quiet"), automargin: true };
  const template = {
    layout: {
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      font: { color: colour("text"), family: theme.fontFamily, size: 12 },
      hoverlabel: { bgcolor: colour("card") },
      colorway: colour("series").split(/\s+/),
      legend: { orientation: "h", y: -0.14 },
      xaxis: axis,
      yaxis: axis,
    },
  };
  for (const holder of document.querySelectorAll(".plot")) {
    const { data, layout } = JSON.parse(holder.nextElementSibling.textContent);
    Plotly.react(holder, data, { ...layout, template }, { displayModeBar: false, responsive: true });
  }
}

drawPlots();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawPlots);
