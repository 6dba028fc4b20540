"""Operations on triangle surfaces and voxels, which know nothing of hearts."""
