"""Regenerate report.png, the top of the report on the simulated examples/knee.csv.

Needs the `dev` extra, and chromium on PATH:

    python docs/images/screenshot.py
"""

import io
import sys
from pathlib import Path

from PIL import Image

import kappascale as ks

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WIDTH, SHARPNESS, MARGIN = 1100, 1.5, 20


def main():
    sys.path.insert(0, str(ROOT / "tests"))
    from support.browser import chromium

    ratings = ks.read(ROOT / "examples/knee.csv", order=["none", "mild", "moderate", "severe"])
    with chromium() as browser:
        size = {"width": WIDTH, "height": 800}
        page = browser.new_page(viewport=size, device_scale_factor=SHARPNESS)
        page.set_content(ks.report(ratings, weights="linear").to_html())
        last = page.locator("#agreement .panel").first.bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": last["y"] + last["height"] + MARGIN}
        shot = page.screenshot(clip=clip, full_page=True)
    picture = Image.open(io.BytesIO(shot)).convert("RGB")
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(HERE / "report.png", optimize=True)


if __name__ == "__main__":
    main()
