bench: work.cpp
	$(CXX) -O2 -o $@ $<
