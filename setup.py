from setuptools import find_packages, setup

setup(
    name="omni_d2",
    version="0.4.0",
    description="Object detection on panoramas, mirrors and fisheyes, as a detectron2 extension",
    python_requires=">=3.11",
    packages=[*find_packages(include=["omni_d2*"]), "omni_d2.configs"],
    package_dir={"omni_d2.configs": "configs"},
    package_data={
        "omni_d2": ["py.typed"],
        "omni_d2.configs": ["**/*.yaml"],
        "omni_d2.report.page": ["*.css"],
    },
    # The tests pass with exactly these versions, on Python 3.11.
    install_requires=[
        "av>=17",  # before it, every video gets the colours of BT.601
        "e3nn>=0.6",
        "filelock>=3.7",
        "fvcore>=0.1.5.post20221221",
        "lxml>=5",
        "matplotlib>=3.8.4",
        "msgspec>=0.19",
        "numpy>=2",
        "opencv-python>=4.13.0.90",  # before it, a WebP image ignores its EXIF orientation
        "pillow>=11",
        "psutil>=5.9.4",
        "pycocotools>=2.0.8",
        "pyyaml>=6.0.1",
        "scipy>=1.13",
        "tabulate>=0.9",
        "tensorboard>=2.18",
        "timm>=1.0.10",
        "torch>=2.10",  # before it, a file can corrupt memory despite weights_only: CVE-2026-24747
        "torchvision>=0.25",
        "tqdm>=4.66",
        "transformers>=5.4",
    ],
    extras_require={
        # Not on PyPI: install it from conda-forge or from source first.
        "detectron2": ["detectron2>=0.6"],
        "test": ["hypothesis", "mypy", "pytest", "pytest-xdist", "ruff"],
    },
    entry_points={"console_scripts": ["omni-d2 = omni_d2.cli:main"]},
)
