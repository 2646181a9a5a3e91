"""The web app: the only package that imports Gradio or Plotly."""
