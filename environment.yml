# Python and pybind11 are left free: GNU Radio's packages choose the ones that they need.
name: svrdoa
channels: [conda-forge]
dependencies:
  - gnuradio-core=3.10.12
  - gnuradio-grc=3.10.12
  - gnuradio-qtgui=3.10.12
  - gnuradio-zeromq=3.10.12
  # to build
  - cxx-compiler
  - ccache
  - cmake
  - ninja
  - pkg-config
  - eigen
  - libboost-devel
  - libhwy
  - pybind11
  - pybind11-abi
  - scikit-build-core
  - pip
  # to run
  - click
  - cvxpy
  - folium
  - gpxpy
  - matplotlib-base
  - numpy
  - pynmea2
  - pyproj
  - pyqtgraph
  - scikit-learn
  - scipy
  - pysoundfile
  # to test
  - pytest
  - pytest-xdist
  - hypothesis
