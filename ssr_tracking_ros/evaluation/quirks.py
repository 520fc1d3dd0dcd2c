"""What the benchmark sets leave out of their downloads, as data.

The sets, their labels and these facts belong to their makers: OTB (Wu, Lim and Yang), TC-128 (Liang,
Blasch and Ling), LaSOT (Fan and others) and UAV123 (Mueller, Smith and Ghanem).
"""

ATTRIBUTE_NAMES = {
    "ARC": "aspect ratio change",
    "BC": "background clutter",
    "CM": "camera motion",
    "DEF": "deformation",
    "FM": "fast motion",
    "FOC": "full occlusion",
    "IPR": "in-plane rotation",
    "IV": "illumination variation",
    "LR": "low resolution",
    "MB": "motion blur",
    "OCC": "occlusion",
    "OPR": "out-of-plane rotation",
    "OV": "out of view",
    "POC": "partial occlusion",
    "ROT": "rotation",
    "SOB": "similar object",
    "SV": "scale variation",
    "VC": "viewpoint change",
}

LASOT_FLAGS = ("IV", "POC", "DEF", "MB", "CM", "ROT", "BC", "VC", "SV", "FOC", "FM", "OV", "LR", "ARC")
UAV_FLAGS = ("SV", "ARC", "LR", "FM", "FOC", "POC", "OV", "BC", "IV", "VC", "CM", "SOB")
"""The order of the 0 or 1 flags in an attribute file."""

LASOT_LONGER_THAN_LABELS = ("monkey-17",)

OTB_IMAGES = {"David": (300, 770), "Diving": (1, 215), "Football1": (1, 74), "Freeman3": (1, 460), "Freeman4": (1, 283)}
"""The first and last image that the labels cover, where a folder has more."""

OTB_SKIPPED = {"Tiger1": 5}
"""Labelled frames before the benchmark starts."""

UAV_FIRST_IMAGES = {
    "bird1": (1, 775, 1573),
    "car1": (1, 751, 1627),
    "car6": (1, 487, 1807, 2953, 3925),
    "car8": (1, 1357),
    "car16": (1, 415),
    "group1": (1, 1333, 2515, 3925),
    "group2": (1, 907, 1771),
    "group3": (1, 1567, 2827, 4369),
    "person2": (1, 1189),
    "person4": (1, 1501),
    "person5": (1, 877),
    "person7": (1, 1249),
    "person8": (1, 1075),
    "person12": (1, 601),
    "person14": (1, 847, 1813),
    "person17": (1, 1501),
    "person19": (1, 1243, 2791),
    "truck4": (1, 577),
    "uav1": (1, 1555, 2473),
}
"""Folders that are cut into parts, such as car6_2, with the image at which each part starts."""

OTB_ATTRIBUTES = {
    "IV": "Basketball Box Car1 Car2 Car24 Car4 CarDark Coke Crowds David Doll FaceOcc2 Fish Human2 Human4 Human7 "
    "Human8 Human9 Ironman KiteSurf Lemming Liquor Man Matrix Mhyang MotorRolling Shaking Singer1 Singer2 "
    "Skating1 Skiing Soccer Sylvester Tiger1 Tiger2 Trans Trellis Woman",
    "SV": "Biker BlurBody BlurCar2 BlurOwl Board Box Boy Car1 Car2 Car24 Car4 CarScale ClifBar Couple Crossing "
    "Dancer David Diving Dog Dog1 Doll DragonBaby Dudek FleetFace Freeman1 Freeman3 Freeman4 Girl Girl2 Gym "
    "Human2 Human3 Human4 Human5 Human6 Human7 Human8 Human9 Ironman Jump Lemming Liquor Matrix MotorRolling "
    "Panda RedTeam Rubik Shaking Singer1 Skater Skater2 Skating1 Skating2 Skiing Soccer Surfer Toy Trans "
    "Trellis Twinnings Vase Walking Walking2 Woman",
    "OCC": "Basketball Biker Bird2 Bolt Box CarScale ClifBar Coke Coupon David David3 Doll DragonBaby Dudek FaceOcc1 "
    "FaceOcc2 Football Freeman4 Girl Girl2 Human3 Human4 Human5 Human6 Human7 Ironman Jogging Jump KiteSurf "
    "Lemming Liquor Matrix Panda RedTeam Rubik Singer1 Skating1 Skating2 Soccer Subway Suv Tiger1 Tiger2 "
    "Trans Walking Walking2 Woman",
    "DEF": "Basketball Bird1 Bird2 BlurBody Bolt Bolt2 Couple Crossing Crowds Dancer Dancer2 David David3 Diving Dog "
    "Dudek FleetFace Girl2 Gym Human3 Human4 Human5 Human6 Human7 Human8 Human9 Jogging Jump Mhyang Panda "
    "Singer2 Skater Skater2 Skating1 Skating2 Skiing Subway Tiger1 Tiger2 Trans Walking Woman",
    "MB": "Biker BlurBody BlurCar1 BlurCar2 BlurCar3 BlurCar4 BlurFace BlurOwl Board Box Boy Car1 Car2 ClifBar "
    "David Deer DragonBaby FleetFace Girl2 Human2 Human7 Human9 Ironman Jump Jumping Liquor MotorRolling "
    "Soccer Tiger1 Tiger2 Woman",
    "FM": "Biker Bird1 Bird2 BlurBody BlurCar1 BlurCar2 BlurCar3 BlurCar4 BlurFace BlurOwl Board Boy Car1 Car2 "
    "CarScale ClifBar Coke Couple Crossing Deer DragonBaby Dudek FleetFace Human6 Human7 Human9 Ironman Jump "
    "Jumping Lemming Liquor Matrix MotorRolling Skater2 Skating2 Soccer Surfer Tiger1 Tiger2 Toy Vase Woman",
    "IPR": "Bird2 BlurBody BlurFace BlurOwl Bolt Box Boy CarScale ClifBar Coke Dancer David David2 Deer Diving Dog1 "
    "Doll DragonBaby Dudek FaceOcc2 FleetFace Football Football1 Freeman1 Freeman3 Freeman4 Girl Gym Ironman "
    "Jump KiteSurf Matrix MotorRolling MountainBike Panda RedTeam Rubik Shaking Singer2 Skater Skater2 Skiing "
    "Soccer Surfer Suv Sylvester Tiger1 Tiger2 Toy Trellis Vase",
    "OPR": "Basketball Biker Bird2 Board Bolt Box Boy CarScale Coke Couple Crossing Dancer David David2 David3 Dog "
    "Dog1 Doll DragonBaby Dudek FaceOcc2 FleetFace Football Football1 Freeman1 Freeman3 Freeman4 Girl Girl2 "
    "Gym Human2 Human3 Human6 Ironman Jogging Jump KiteSurf Lemming Liquor Matrix Mhyang MountainBike Panda "
    "RedTeam Rubik Shaking Singer1 Singer2 Skater Skater2 Skating1 Skating2 Skiing Soccer Surfer Sylvester "
    "Tiger1 Tiger2 Toy Trellis Twinnings Woman",
    "OV": "Biker Bird1 Board Box ClifBar DragonBaby Dudek Human6 Ironman Lemming Liquor Panda Suv Tiger2",
    "BC": "Basketball Board Bolt2 Box Car1 Car2 Car24 CarDark ClifBar Coke Couple Coupon Crossing Crowds David3 "
    "Deer Dudek Football Football1 Human3 Ironman Liquor Matrix Mhyang MotorRolling MountainBike Shaking "
    "Singer2 Skating1 Soccer Subway Trellis",
    "LR": "Biker Box Car1 Deer Ironman MotorRolling Panda RedTeam Surfer Walking2",
}
"""The sequences that have each attribute."""
