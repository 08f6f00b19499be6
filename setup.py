from setuptools import find_packages, setup

setup(
    name="omni_d2",
    version="0.2.0",
    description="Object detection on panoramas, mirrors and fisheyes, as a detectron2 extension",
    python_requires=">=3.11",
    packages=[*find_packages(include=["omni_d2*"]), "omni_d2.configs"],
    package_dir={"omni_d2.configs": "configs"},
    package_data={"omni_d2": ["py.typed"], "omni_d2.configs": ["**/*.yaml"]},
    install_requires=[
        "defusedxml",
        "e3nn>=0.6",
        "filelock>=3.7",
        "fvcore",
        "matplotlib>=3.7",
        "numpy>=2",
        "opencv-python",
        "pillow>=11",
        "psutil",
        "pycocotools",
        "pyyaml",
        "tabulate",
        "tensorboard",
        "timm>=1",
        "torch>=2.4",
        "torchvision",
        "tqdm",
    ],
    extras_require={
        # Not on PyPI: install it from conda-forge or from source first.
        "detectron2": ["detectron2"],
        "test": ["hypothesis", "mypy", "pytest", "ruff"],
    },
    entry_points={"console_scripts": ["omni-d2 = omni_d2.cli:main"]},
)
