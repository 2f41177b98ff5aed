document.querySelectorAll(".plot").forEach((element, at) => draw(element, () => DATA[at]));
