file(READ ${INPUT} text)
file(WRITE ${OUTPUT} "R\"reprise_embed(${text})reprise_embed\"\n")
